"""Self-contained HTML pages, and the plots that go on them."""
