"""Runs a private nats-server, the four services and the page as child processes."""
