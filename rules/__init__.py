"""What to conclude. Pure and synchronous: values in, frozen values out."""
