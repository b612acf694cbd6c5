"""The `Scene`, which is what programs use, and what can be asked of one."""
