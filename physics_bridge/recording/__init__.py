"""Writing down what the AI saw and decided, and bringing any moment of it back to life."""
