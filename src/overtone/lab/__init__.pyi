from .tables import Lab as Lab
