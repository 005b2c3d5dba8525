"""Reading the gists and attachments that a thread links to."""
