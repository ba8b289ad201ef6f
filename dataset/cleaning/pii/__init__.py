"""Personal details: finding them by their form and by the words before them, and masking them."""
