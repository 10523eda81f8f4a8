"""The page. It gets all its data over gRPC."""
