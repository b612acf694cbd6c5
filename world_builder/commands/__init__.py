"""`gzrad world` and its subcommands."""
