"""How far each prediction can be trusted."""
