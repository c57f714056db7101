"""A network as a row of cards, each with a few layers, and the chart of its gradient under them."""
