"""From a map's file or message to pixels and cells. Start at `floor`."""
