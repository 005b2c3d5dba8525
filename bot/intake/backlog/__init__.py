"""Work on a whole tracker."""
