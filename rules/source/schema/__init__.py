"""What each resource takes and exports, at any revision. `schemas` is the way in."""
