"""A Trainer module that fits a small Keras regression, and its Transform function.

Both parse with ContractGen's `parsing_schema`, so whatever passed the gate parses here.
"""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any

import keras
import tensorflow as tf
import tensorflow_transform as tft
from tensorflow_metadata.proto.v0 import schema_pb2
from tensorflow_transform.output_wrapper import TFTransformOutput
from tensorflow_transform.tf_metadata.schema_utils import schema_as_feature_spec
from tfx.utils import io_utils

_BATCH = 32
_Tensors = Mapping[str, Any]


def _first(values: Any) -> Any:
    """Each record's first value, or 0 if it has none, as a column of floats."""
    if isinstance(values, tf.SparseTensor):
        values = tf.RaggedTensor.from_value_rowids(
            values.values, values.indices[:, 0], values.dense_shape[0]
        )
    if isinstance(values, tf.RaggedTensor):
        values = values.to_tensor(shape=[None, 1])
    return tf.cast(tf.reshape(values, [tf.shape(values)[0], -1])[:, :1], tf.float32)


def _inputs(parsed: _Tensors, features: list[str]) -> Any:
    columns = tf.concat([_first(parsed[name]) for name in features], axis=1)
    return tf.ensure_shape(columns, [None, len(features)])


def preprocessing_fn(inputs: _Tensors, custom_config: Mapping[str, Any]) -> dict[str, Any]:
    """Scales the first value of each of `custom_config["features"]`."""
    columns = _inputs(inputs, custom_config["features"])
    return {"inputs": tft.scale_to_z_score(columns, elementwise=True)}


def _batches(patterns: list[str], parse: Callable[[Any], Any]) -> Any:
    files = [path for pattern in patterns for path in tf.io.gfile.glob(pattern)]
    records = tf.data.TFRecordDataset(files, compression_type="GZIP")  # As ExampleGen writes.
    return records.batch(_BATCH).map(parse).cache()


def run_fn(fn_args: Any) -> None:
    """Predicts `custom_config["label"]` from its "features". The model serves Examples.

    It scales them with Transform's graph if it is given one.
    """
    features, label = fn_args.custom_config["features"], fn_args.custom_config["label"]
    schema = io_utils.parse_pbtxt_file(fn_args.schema_path, schema_pb2.Schema())
    spec = schema_as_feature_spec(schema).feature_spec
    served = tf.Module()
    if graph := fn_args.transform_graph_path:
        served.transform = TFTransformOutput(graph).transform_features_layer()

    def inputs_of(serialized: Any) -> Any:
        parsed = tf.io.parse_example(serialized, {name: spec[name] for name in features})
        return served.transform(parsed)["inputs"] if graph else _inputs(parsed, features)

    def with_label(serialized: Any) -> tuple[Any, Any]:
        labels = tf.io.parse_example(serialized, {label: spec[label]})
        return inputs_of(serialized), _inputs(labels, [label])

    train = _batches(fn_args.train_files, with_label)
    held_out = _batches(fn_args.eval_files, with_label)
    layers = [keras.layers.Dense(16, activation="relu"), keras.layers.Dense(1)]
    if not graph:
        layers.insert(0, keras.layers.Normalization())
        layers[0].adapt(train.map(lambda inputs, _: inputs))
    model = keras.Sequential([keras.Input((len(features),)), *layers])
    model.compile(keras.optimizers.Adam(0.01), loss="mae")
    before = model.evaluate(held_out, verbose=0)
    # The batches are shuffled so that the steps reach every span, and not only the oldest.
    model.fit(train.shuffle(10_000).repeat(), steps_per_epoch=fn_args.train_steps, verbose=0)
    losses = {"loss_before": before, "loss_after": model.evaluate(held_out, verbose=0)}

    served.weights = [variable.value for variable in model.variables]
    serve = tf.function(lambda examples: {"prediction": model(inputs_of(examples))})
    signature = serve.get_concrete_function(tf.TensorSpec([None], tf.string, "examples"))
    tf.saved_model.save(served, fn_args.serving_model_dir, signature)
    tf.io.gfile.makedirs(fn_args.model_run_dir)
    with tf.io.gfile.GFile(os.path.join(fn_args.model_run_dir, "losses.json"), "w") as file:
        file.write(json.dumps(losses))
