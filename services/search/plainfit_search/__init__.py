"""The search service: tables, searches and their fronts."""
