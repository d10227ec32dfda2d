"""The one engine: plan a query, then generate, filter, score and pick for a batch of agents."""
