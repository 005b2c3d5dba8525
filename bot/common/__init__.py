"""What every part needs: the environment's settings, logs, batches and a listening socket."""
