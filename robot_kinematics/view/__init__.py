"""What there is to show of an arm, and the browser view. `picture` needs no library to draw."""
