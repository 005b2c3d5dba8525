"""Recording each command once, and running it under its issue's lease."""
