"""Routes seen from above.

Each shape, grown by the walker, is an *obstacle*: a convex core with a circle round each corner. A shortest walk
runs along tangents from one such circle to the next, so A* searches the *turns* round them. The tangents that
leave a circle are found by *sweeping* a sector of headings, in ever wider rings and only when the search gets
that far. An *atlas* keeps what the sweeps found until the scenery there changes.

Where the ground has prices, a *lattice* search then looks for a cheaper route than the shortest.
"""
