# The beta provider is generated from the same source, and its crashes are filed here.
aliases: [google-beta]
