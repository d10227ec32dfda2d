"""A game's side of a link."""


class Climbing:
    """It sets the velocity until the body is `near` the end, and leaves it at that."""

    def __init__(self, near=0.01):
        self.near, self.climbing, self.climbs = near, {}, 0

    def start(self, agent, link):
        self.climbing[agent.body] = max(link.a, link.b, key=agent.position.get_distance)
        self.climbs += 1

    def carry(self):
        for body, end in list(self.climbing.items()):
            left = end - body.position
            body.velocity = left.normalized() * min(100, 60 * left.length)
            if left.length < self.near:
                del self.climbing[body]
