"""What every page stands on: the connection, the address, the widgets and the style."""
