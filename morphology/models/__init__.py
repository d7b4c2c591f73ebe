"""Bases, mixtures and discriminants, fitted to arrays."""
