"""The demo: a robot crosses a drum store, unaware of radiation and then aware of it."""
