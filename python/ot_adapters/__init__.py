"""Adapters that let `ot conform` judge other optimal transport libraries."""
