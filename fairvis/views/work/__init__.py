"""The parts of a workspace: what each page keeps between visits."""
