//! shc's typed machine IR, with a logical and a linear control-flow graph.
