"""The world as queries know it: things, claims, the queue of requests, and the protocols that it answers."""
