"""Parquet."""

from haggler.errors import InvalidInput
from indexer.files import limits
from indexer.files.formats.table import Record, Table

_BATCH_ROWS = 256  # small, since a few stored bytes can stand for a long text in every row


def read_parquet(data: bytes) -> Table:
    import pyarrow as pa
    from pyarrow import parquet

    records: list[Record] = []
    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.check_unpacked(sum(group.total_byte_size for group in groups), len(data))
        # Python's times stop at microseconds.
        schema = pa.schema(
            field.with_type(pa.timestamp("us", field.type.tz)) if pa.types.is_timestamp(field.type) else field
            for field in file.schema_arrow
        )
        unpacked = 0
        for batch in file.iter_batches(_BATCH_ROWS):
            unpacked += batch.nbytes
            limits.check_unpacked(unpacked, len(data))
            rows = batch.cast(schema, safe=False).to_pylist(maps_as_pydicts="lossy")
            records += [Record(number, row) for number, row in enumerate(rows, len(records) + 1)]
    except InvalidInput:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise InvalidInput("the Parquet file is damaged or cut short") from None
    return Table("Parquet", "record", records)
