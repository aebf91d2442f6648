"""The resident process: it connects the rules to sockets, the network, files and the clock."""
