from .connection import Catalog as Catalog
from .connection import connect as connect
