"""Serving other people: who may enter, and what each of them may reach."""
