"""What radiation does along a ray and in a detector. Arrays in, arrays out."""
