"""What queries are built from: anchors, generators, measures, filters, scores and picks."""
