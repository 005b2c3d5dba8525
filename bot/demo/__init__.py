"""`tftriage demo`: an example provider, its issues, and the real server triaging them."""
