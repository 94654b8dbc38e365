"""The controller: drivers, and the learning rules that use them."""
