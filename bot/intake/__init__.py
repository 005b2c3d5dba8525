"""How issues come in: to the server, to the Action, or as the backlog."""
