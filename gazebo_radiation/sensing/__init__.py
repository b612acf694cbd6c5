"""From a radiation field to what each detector reads, window by window."""
