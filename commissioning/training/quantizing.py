"""From a Keras network to a quantized file for the TFLite runtime."""

import sys
from contextlib import redirect_stdout
from typing import Any

import tensorflow as tf


def quantized(network: Any, single: Any) -> bytes:
    """`single` is the same network with a batch size of 1, which an LSTM needs to convert."""
    single.set_weights(network.get_weights())
    converter = tf.lite.TFLiteConverter.from_keras_model(single)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    with redirect_stdout(sys.stderr):
        return bytes(converter.convert())
