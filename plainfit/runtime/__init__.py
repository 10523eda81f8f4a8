"""What every service shares: settings, the store, gRPC serving and calling, grants and logs."""
