"""Configures lit, which supplies the name `config`."""

import os

import lit.formats

config.name = "Lanewise"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".mlir", ".test"]
config.excludes = ["Inputs", "compatibility", "e2e", "unit"]
config.test_source_root = os.path.join(config.source_root, "test")
config.test_exec_root = os.path.join(config.build_root, "test")

tools = os.path.join(config.build_root, "bin")
config.environment["PATH"] = os.pathsep.join([tools, config.llvm_tools, os.environ["PATH"]])
config.substitutions.append(("%{root}", config.source_root))
config.substitutions.append(("%{plugin}", os.path.join(config.build_root, "lib/LanewisePlugin.so")))
if config.sanitized:
    config.available_features.add("sanitized")
