"""Sky, masks, centre and ellipse: what morphometry and shapelets both start from."""
