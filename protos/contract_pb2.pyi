from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Contract(_message.Message):
    __slots__ = ("id", "group", "required_split", "allow_unexpected", "feature", "feature_list", "same_length", "block", "tolerance", "not_checked", "optional_split", "include", "check", "size", "unique_records", "disjoint_splits", "budget", "silent_if_unused", "drift", "defaults", "slice", "options", "label", "distinct", "emptied")
    ID_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_SPLIT_FIELD_NUMBER: _ClassVar[int]
    ALLOW_UNEXPECTED_FIELD_NUMBER: _ClassVar[int]
    FEATURE_FIELD_NUMBER: _ClassVar[int]
    FEATURE_LIST_FIELD_NUMBER: _ClassVar[int]
    SAME_LENGTH_FIELD_NUMBER: _ClassVar[int]
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    NOT_CHECKED_FIELD_NUMBER: _ClassVar[int]
    OPTIONAL_SPLIT_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    UNIQUE_RECORDS_FIELD_NUMBER: _ClassVar[int]
    DISJOINT_SPLITS_FIELD_NUMBER: _ClassVar[int]
    BUDGET_FIELD_NUMBER: _ClassVar[int]
    SILENT_IF_UNUSED_FIELD_NUMBER: _ClassVar[int]
    DRIFT_FIELD_NUMBER: _ClassVar[int]
    DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    SLICE_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    DISTINCT_FIELD_NUMBER: _ClassVar[int]
    EMPTIED_FIELD_NUMBER: _ClassVar[int]
    id: _containers.RepeatedScalarFieldContainer[str]
    group: _containers.RepeatedScalarFieldContainer[str]
    required_split: _containers.RepeatedScalarFieldContainer[str]
    allow_unexpected: bool
    feature: _containers.RepeatedCompositeFieldContainer[Feature]
    feature_list: _containers.RepeatedCompositeFieldContainer[Feature]
    same_length: _containers.RepeatedCompositeFieldContainer[SameLength]
    block: _containers.RepeatedCompositeFieldContainer[Block]
    tolerance: _containers.RepeatedCompositeFieldContainer[Tolerance]
    not_checked: _containers.RepeatedCompositeFieldContainer[NotChecked]
    optional_split: _containers.RepeatedScalarFieldContainer[str]
    include: _containers.RepeatedScalarFieldContainer[str]
    check: _containers.RepeatedCompositeFieldContainer[Check]
    size: _containers.RepeatedCompositeFieldContainer[Size]
    unique_records: bool
    disjoint_splits: bool
    budget: _containers.RepeatedCompositeFieldContainer[Budget]
    silent_if_unused: _containers.RepeatedScalarFieldContainer[str]
    drift: _containers.RepeatedCompositeFieldContainer[Drift]
    defaults: bool
    slice: _containers.RepeatedCompositeFieldContainer[Slice]
    options: Options
    label: str
    distinct: _containers.RepeatedCompositeFieldContainer[Distinct]
    emptied: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[_Iterable[str]] = ..., group: _Optional[_Iterable[str]] = ..., required_split: _Optional[_Iterable[str]] = ..., allow_unexpected: bool = ..., feature: _Optional[_Iterable[_Union[Feature, _Mapping]]] = ..., feature_list: _Optional[_Iterable[_Union[Feature, _Mapping]]] = ..., same_length: _Optional[_Iterable[_Union[SameLength, _Mapping]]] = ..., block: _Optional[_Iterable[_Union[Block, _Mapping]]] = ..., tolerance: _Optional[_Iterable[_Union[Tolerance, _Mapping]]] = ..., not_checked: _Optional[_Iterable[_Union[NotChecked, _Mapping]]] = ..., optional_split: _Optional[_Iterable[str]] = ..., include: _Optional[_Iterable[str]] = ..., check: _Optional[_Iterable[_Union[Check, _Mapping]]] = ..., size: _Optional[_Iterable[_Union[Size, _Mapping]]] = ..., unique_records: bool = ..., disjoint_splits: bool = ..., budget: _Optional[_Iterable[_Union[Budget, _Mapping]]] = ..., silent_if_unused: _Optional[_Iterable[str]] = ..., drift: _Optional[_Iterable[_Union[Drift, _Mapping]]] = ..., defaults: bool = ..., slice: _Optional[_Iterable[_Union[Slice, _Mapping]]] = ..., options: _Optional[_Union[Options, _Mapping]] = ..., label: _Optional[str] = ..., distinct: _Optional[_Iterable[_Union[Distinct, _Mapping]]] = ..., emptied: _Optional[_Iterable[str]] = ...) -> None: ...

class Options(_message.Message):
    __slots__ = ("message", "descriptors", "file")
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTORS_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    message: str
    descriptors: str
    file: str
    def __init__(self, message: _Optional[str] = ..., descriptors: _Optional[str] = ..., file: _Optional[str] = ...) -> None: ...

class Derive(_message.Message):
    __slots__ = ("length", "min_length", "max_length", "min", "max", "allowed", "shape", "steps", "min_steps", "max_steps", "min_records", "allow_longer_than", "channels", "min_presence")
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    MIN_LENGTH_FIELD_NUMBER: _ClassVar[int]
    MAX_LENGTH_FIELD_NUMBER: _ClassVar[int]
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    MIN_STEPS_FIELD_NUMBER: _ClassVar[int]
    MAX_STEPS_FIELD_NUMBER: _ClassVar[int]
    MIN_RECORDS_FIELD_NUMBER: _ClassVar[int]
    ALLOW_LONGER_THAN_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    MIN_PRESENCE_FIELD_NUMBER: _ClassVar[int]
    length: str
    min_length: str
    max_length: str
    min: str
    max: str
    allowed: str
    shape: str
    steps: str
    min_steps: str
    max_steps: str
    min_records: str
    allow_longer_than: str
    channels: str
    min_presence: str
    def __init__(self, length: _Optional[str] = ..., min_length: _Optional[str] = ..., max_length: _Optional[str] = ..., min: _Optional[str] = ..., max: _Optional[str] = ..., allowed: _Optional[str] = ..., shape: _Optional[str] = ..., steps: _Optional[str] = ..., min_steps: _Optional[str] = ..., max_steps: _Optional[str] = ..., min_records: _Optional[str] = ..., allow_longer_than: _Optional[str] = ..., channels: _Optional[str] = ..., min_presence: _Optional[str] = ...) -> None: ...

class Feature(_message.Message):
    __slots__ = ("name", "kind", "optional", "not_in_split", "length", "min_length", "max_length", "finite", "min", "max", "allowed", "encoding", "dtype", "shape_from", "shape", "steps", "min_steps", "max_steps", "min_records", "required_with", "no_kind_is_null", "allow_longer_than", "channels", "min_presence", "hint", "derive", "exact_min", "exact_max", "emptied")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        BYTES: _ClassVar[Feature.Kind]
        FLOAT: _ClassVar[Feature.Kind]
        INT64: _ClassVar[Feature.Kind]
    BYTES: Feature.Kind
    FLOAT: Feature.Kind
    INT64: Feature.Kind
    class Encoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        IMAGE: _ClassVar[Feature.Encoding]
        RAW: _ClassVar[Feature.Encoding]
        TENSOR_PROTO: _ClassVar[Feature.Encoding]
        JPEG: _ClassVar[Feature.Encoding]
        PNG: _ClassVar[Feature.Encoding]
        WAV: _ClassVar[Feature.Encoding]
        ANY_IMAGE: _ClassVar[Feature.Encoding]
        ANY_SOUND: _ClassVar[Feature.Encoding]
        JSON: _ClassVar[Feature.Encoding]
        NPY: _ClassVar[Feature.Encoding]
        WEBP: _ClassVar[Feature.Encoding]
    IMAGE: Feature.Encoding
    RAW: Feature.Encoding
    TENSOR_PROTO: Feature.Encoding
    JPEG: Feature.Encoding
    PNG: Feature.Encoding
    WAV: Feature.Encoding
    ANY_IMAGE: Feature.Encoding
    ANY_SOUND: Feature.Encoding
    JSON: Feature.Encoding
    NPY: Feature.Encoding
    WEBP: Feature.Encoding
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    OPTIONAL_FIELD_NUMBER: _ClassVar[int]
    NOT_IN_SPLIT_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    MIN_LENGTH_FIELD_NUMBER: _ClassVar[int]
    MAX_LENGTH_FIELD_NUMBER: _ClassVar[int]
    FINITE_FIELD_NUMBER: _ClassVar[int]
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FROM_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    MIN_STEPS_FIELD_NUMBER: _ClassVar[int]
    MAX_STEPS_FIELD_NUMBER: _ClassVar[int]
    MIN_RECORDS_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_WITH_FIELD_NUMBER: _ClassVar[int]
    NO_KIND_IS_NULL_FIELD_NUMBER: _ClassVar[int]
    ALLOW_LONGER_THAN_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    MIN_PRESENCE_FIELD_NUMBER: _ClassVar[int]
    HINT_FIELD_NUMBER: _ClassVar[int]
    DERIVE_FIELD_NUMBER: _ClassVar[int]
    EXACT_MIN_FIELD_NUMBER: _ClassVar[int]
    EXACT_MAX_FIELD_NUMBER: _ClassVar[int]
    EMPTIED_FIELD_NUMBER: _ClassVar[int]
    name: str
    kind: Feature.Kind
    optional: bool
    not_in_split: _containers.RepeatedScalarFieldContainer[str]
    length: int
    min_length: int
    max_length: int
    finite: bool
    min: float
    max: float
    allowed: _containers.RepeatedScalarFieldContainer[str]
    encoding: Feature.Encoding
    dtype: str
    shape_from: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    steps: int
    min_steps: int
    max_steps: int
    min_records: int
    required_with: _containers.RepeatedScalarFieldContainer[str]
    no_kind_is_null: bool
    allow_longer_than: int
    channels: int
    min_presence: float
    hint: str
    derive: Derive
    exact_min: str
    exact_max: str
    emptied: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[_Union[Feature.Kind, str]] = ..., optional: bool = ..., not_in_split: _Optional[_Iterable[str]] = ..., length: _Optional[int] = ..., min_length: _Optional[int] = ..., max_length: _Optional[int] = ..., finite: bool = ..., min: _Optional[float] = ..., max: _Optional[float] = ..., allowed: _Optional[_Iterable[str]] = ..., encoding: _Optional[_Union[Feature.Encoding, str]] = ..., dtype: _Optional[str] = ..., shape_from: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ..., steps: _Optional[int] = ..., min_steps: _Optional[int] = ..., max_steps: _Optional[int] = ..., min_records: _Optional[int] = ..., required_with: _Optional[_Iterable[str]] = ..., no_kind_is_null: bool = ..., allow_longer_than: _Optional[int] = ..., channels: _Optional[int] = ..., min_presence: _Optional[float] = ..., hint: _Optional[str] = ..., derive: _Optional[_Union[Derive, _Mapping]] = ..., exact_min: _Optional[str] = ..., exact_max: _Optional[str] = ..., emptied: _Optional[_Iterable[str]] = ...) -> None: ...

class SameLength(_message.Message):
    __slots__ = ("feature",)
    FEATURE_FIELD_NUMBER: _ClassVar[int]
    feature: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, feature: _Optional[_Iterable[str]] = ...) -> None: ...

class Check(_message.Message):
    __slots__ = ("name", "expr", "where", "each", "each_except", "hint", "not_in_split", "if_usual")
    NAME_FIELD_NUMBER: _ClassVar[int]
    EXPR_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    EACH_FIELD_NUMBER: _ClassVar[int]
    EACH_EXCEPT_FIELD_NUMBER: _ClassVar[int]
    HINT_FIELD_NUMBER: _ClassVar[int]
    NOT_IN_SPLIT_FIELD_NUMBER: _ClassVar[int]
    IF_USUAL_FIELD_NUMBER: _ClassVar[int]
    name: str
    expr: str
    where: str
    each: _containers.RepeatedScalarFieldContainer[str]
    each_except: _containers.RepeatedScalarFieldContainer[str]
    hint: str
    not_in_split: _containers.RepeatedScalarFieldContainer[str]
    if_usual: bool
    def __init__(self, name: _Optional[str] = ..., expr: _Optional[str] = ..., where: _Optional[str] = ..., each: _Optional[_Iterable[str]] = ..., each_except: _Optional[_Iterable[str]] = ..., hint: _Optional[str] = ..., not_in_split: _Optional[_Iterable[str]] = ..., if_usual: bool = ...) -> None: ...

class Distinct(_message.Message):
    __slots__ = ("of", "pick", "match", "within_splits")
    class Match(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        EXACT: _ClassVar[Distinct.Match]
        SIMILAR: _ClassVar[Distinct.Match]
    EXACT: Distinct.Match
    SIMILAR: Distinct.Match
    OF_FIELD_NUMBER: _ClassVar[int]
    PICK_FIELD_NUMBER: _ClassVar[int]
    MATCH_FIELD_NUMBER: _ClassVar[int]
    WITHIN_SPLITS_FIELD_NUMBER: _ClassVar[int]
    of: _containers.RepeatedScalarFieldContainer[str]
    pick: _containers.RepeatedScalarFieldContainer[str]
    match: Distinct.Match
    within_splits: bool
    def __init__(self, of: _Optional[_Iterable[str]] = ..., pick: _Optional[_Iterable[str]] = ..., match: _Optional[_Union[Distinct.Match, str]] = ..., within_splits: bool = ...) -> None: ...

class Size(_message.Message):
    __slots__ = ("split", "min_records", "max_records", "min_ratio", "max_ratio")
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    MIN_RECORDS_FIELD_NUMBER: _ClassVar[int]
    MAX_RECORDS_FIELD_NUMBER: _ClassVar[int]
    MIN_RATIO_FIELD_NUMBER: _ClassVar[int]
    MAX_RATIO_FIELD_NUMBER: _ClassVar[int]
    split: str
    min_records: int
    max_records: int
    min_ratio: float
    max_ratio: float
    def __init__(self, split: _Optional[str] = ..., min_records: _Optional[int] = ..., max_records: _Optional[int] = ..., min_ratio: _Optional[float] = ..., max_ratio: _Optional[float] = ...) -> None: ...

class Drift(_message.Message):
    __slots__ = ("features", "max_distance", "ignore")
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    MAX_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    IGNORE_FIELD_NUMBER: _ClassVar[int]
    features: _containers.RepeatedScalarFieldContainer[str]
    max_distance: float
    ignore: bool
    def __init__(self, features: _Optional[_Iterable[str]] = ..., max_distance: _Optional[float] = ..., ignore: bool = ...) -> None: ...

class Slice(_message.Message):
    __slots__ = ("by",)
    BY_FIELD_NUMBER: _ClassVar[int]
    by: str
    def __init__(self, by: _Optional[str] = ...) -> None: ...

class Budget(_message.Message):
    __slots__ = ("codes", "features", "max_fraction", "max_count", "digest")
    CODES_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    MAX_FRACTION_FIELD_NUMBER: _ClassVar[int]
    MAX_COUNT_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    codes: _containers.RepeatedScalarFieldContainer[str]
    features: _containers.RepeatedScalarFieldContainer[str]
    max_fraction: float
    max_count: int
    digest: str
    def __init__(self, codes: _Optional[_Iterable[str]] = ..., features: _Optional[_Iterable[str]] = ..., max_fraction: _Optional[float] = ..., max_count: _Optional[int] = ..., digest: _Optional[str] = ...) -> None: ...

class Block(_message.Message):
    __slots__ = ("when", "for_each", "feature", "feature_list", "same_length", "check")
    class ForEach(_message.Message):
        __slots__ = ("name", "option", "where")
        NAME_FIELD_NUMBER: _ClassVar[int]
        OPTION_FIELD_NUMBER: _ClassVar[int]
        WHERE_FIELD_NUMBER: _ClassVar[int]
        name: str
        option: str
        where: str
        def __init__(self, name: _Optional[str] = ..., option: _Optional[str] = ..., where: _Optional[str] = ...) -> None: ...
    WHEN_FIELD_NUMBER: _ClassVar[int]
    FOR_EACH_FIELD_NUMBER: _ClassVar[int]
    FEATURE_FIELD_NUMBER: _ClassVar[int]
    FEATURE_LIST_FIELD_NUMBER: _ClassVar[int]
    SAME_LENGTH_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    when: _containers.RepeatedScalarFieldContainer[str]
    for_each: _containers.RepeatedCompositeFieldContainer[Block.ForEach]
    feature: _containers.RepeatedCompositeFieldContainer[Feature]
    feature_list: _containers.RepeatedCompositeFieldContainer[Feature]
    same_length: _containers.RepeatedCompositeFieldContainer[SameLength]
    check: _containers.RepeatedCompositeFieldContainer[Check]
    def __init__(self, when: _Optional[_Iterable[str]] = ..., for_each: _Optional[_Iterable[_Union[Block.ForEach, _Mapping]]] = ..., feature: _Optional[_Iterable[_Union[Feature, _Mapping]]] = ..., feature_list: _Optional[_Iterable[_Union[Feature, _Mapping]]] = ..., same_length: _Optional[_Iterable[_Union[SameLength, _Mapping]]] = ..., check: _Optional[_Iterable[_Union[Check, _Mapping]]] = ...) -> None: ...

class Tolerance(_message.Message):
    __slots__ = ("features", "rtol", "atol", "max_differing_fraction", "ignore", "optional", "scale", "offset", "min_psnr", "renamed_from", "flatten")
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    RTOL_FIELD_NUMBER: _ClassVar[int]
    ATOL_FIELD_NUMBER: _ClassVar[int]
    MAX_DIFFERING_FRACTION_FIELD_NUMBER: _ClassVar[int]
    IGNORE_FIELD_NUMBER: _ClassVar[int]
    OPTIONAL_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    MIN_PSNR_FIELD_NUMBER: _ClassVar[int]
    RENAMED_FROM_FIELD_NUMBER: _ClassVar[int]
    FLATTEN_FIELD_NUMBER: _ClassVar[int]
    features: _containers.RepeatedScalarFieldContainer[str]
    rtol: float
    atol: float
    max_differing_fraction: float
    ignore: bool
    optional: bool
    scale: float
    offset: float
    min_psnr: float
    renamed_from: str
    flatten: bool
    def __init__(self, features: _Optional[_Iterable[str]] = ..., rtol: _Optional[float] = ..., atol: _Optional[float] = ..., max_differing_fraction: _Optional[float] = ..., ignore: bool = ..., optional: bool = ..., scale: _Optional[float] = ..., offset: _Optional[float] = ..., min_psnr: _Optional[float] = ..., renamed_from: _Optional[str] = ..., flatten: bool = ...) -> None: ...

class NotChecked(_message.Message):
    __slots__ = ("feature", "rule")
    FEATURE_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    feature: str
    rule: str
    def __init__(self, feature: _Optional[str] = ..., rule: _Optional[str] = ...) -> None: ...
