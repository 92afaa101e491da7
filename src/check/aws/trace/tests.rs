//! Traces through ten-line networks.
