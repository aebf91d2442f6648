"""The steps of installing and removing that are plainer in Python than in NSIS. They run in the installed Python."""
