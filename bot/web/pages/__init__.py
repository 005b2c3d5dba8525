"""Each page: what it reads and what it hands to its template. They block, so they run in threads."""
