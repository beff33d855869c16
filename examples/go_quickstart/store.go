package main

// #cgo pkg-config: warmstone
// #include <stdlib.h>
// #include <warmstone/c.h>
import "C"

import "unsafe"

// Error has one of the codes of <warmstone/c.h>.
type Error struct {
	Code    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// take copies the C error, and frees it.
func take(e *C.warmstone_error) error {
	if e == nil {
		return nil
	}
	defer C.warmstone_error_free(e)
	return &Error{int(C.warmstone_error_code(e)), C.GoString(C.warmstone_error_message(e))}
}

// The library only borrows its arguments for the call, so Go's bytes need no copy.
func data(bytes []byte) *C.char {
	if len(bytes) == 0 {
		return nil
	}
	return (*C.char)(unsafe.Pointer(&bytes[0]))
}

func size(bytes []byte) C.size_t { return C.size_t(len(bytes)) }

func copyOf(bytes *C.char, size C.size_t) []byte {
	return C.GoBytes(unsafe.Pointer(bytes), C.int(size))
}

// Store is a store with its default table. Many goroutines may use it, until Free.
type Store struct {
	store *C.warmstone_store
	table *C.warmstone_table
}

// Open takes options such as "memory_bytes=1G".
func Open(directory string, options ...string) (*Store, error) {
	list := make([]*C.char, len(options)+1) // It ends with nil.
	for i, option := range options {
		list[i] = C.CString(option)
		defer C.free(unsafe.Pointer(list[i]))
	}
	s := &Store{}
	if err := take(C.warmstone_open(data([]byte(directory+"\x00")), &list[0], &s.store)); err != nil {
		return nil, err
	}
	if err := take(C.warmstone_table_open(s.store, data([]byte("default\x00")), &s.table)); err != nil {
		s.Free()
		return nil, err
	}
	return s, nil
}

func (s *Store) Close() error { return take(C.warmstone_close(s.store)) }

func (s *Store) Free() {
	C.warmstone_table_free(s.table)
	C.warmstone_store_free(s.store)
	*s = Store{}
}

func (s *Store) Put(key, value []byte) error {
	return take(C.warmstone_put(s.table, data(key), size(key), data(value), size(value), C.WARMSTONE_BUFFERED))
}

func (s *Store) Get(key []byte) (value []byte, found bool, err error) {
	var bytes *C.char
	var byteCount C.size_t
	err = take(C.warmstone_get(s.table, nil, data(key), size(key), &bytes, &byteCount))
	if bytes == nil {
		return nil, false, err
	}
	defer C.warmstone_free(unsafe.Pointer(bytes))
	return copyOf(bytes, byteCount), true, nil
}

// Scan visits the rows from lower up to, and without, upper. An empty bound is no bound.
func (s *Store) Scan(lower, upper []byte, visit func(key, value []byte)) error {
	var cursor *C.warmstone_cursor
	err := take(C.warmstone_cursor_new(s.table, nil, data(lower), size(lower), data(upper), size(upper), nil, &cursor))
	if err != nil {
		return err
	}
	defer C.warmstone_cursor_free(cursor)
	var key, value *C.char
	var keySize, valueSize C.size_t
	err = take(C.warmstone_cursor_first(cursor))
	for C.warmstone_cursor_row(cursor, &key, &keySize, &value, &valueSize) {
		visit(copyOf(key, keySize), copyOf(value, valueSize))
		err = take(C.warmstone_cursor_next(cursor))
	}
	return err
}
