"""For Trainer: fits a model to the mean of `x`, and says what it was shown."""

import json

import tensorflow as tf


def run_fn(fn_args):
    files = [path for pattern in fn_args.train_files for path in tf.io.gfile.glob(pattern)]
    spec = {"x": tf.io.FixedLenFeature([], tf.float32)}
    records = tf.data.TFRecordDataset(files, "GZIP").batch(100)
    mean = tf.keras.metrics.Mean()
    for batch in records:
        mean.update_state(tf.io.parse_example(batch, spec)["x"])
    tf.io.gfile.makedirs(fn_args.serving_model_dir)
    with tf.io.gfile.GFile(f"{fn_args.serving_model_dir}/model.json", "w") as file:
        json.dump({"records": int(mean.count), "mean": float(mean.result())}, file)
