from .options import group

app = group()
