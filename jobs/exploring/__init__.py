"""The catalog in a browser: galleries, plots, a page for each galaxy, labelling and mask repair."""
