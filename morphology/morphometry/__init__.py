"""The parameters of Morfometryka (Ferrari, de Carvalho & Trevisan)."""
