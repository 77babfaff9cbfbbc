//! A proxy in front of Postgres that counts the round trips of each transaction.

use std::io::{self, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;

const READY_FOR_QUERY: u8 = b'Z';
const OUTSIDE_A_TRANSACTION: &[u8] = b"I";

/// A statement outside any `BEGIN` is one too.
#[derive(Default)]
struct Transaction {
    sent: Vec<u8>,
    round_trips: usize,
}

pub struct RoundTrips {
    pub port: u16,
    ended: Arc<Mutex<Vec<Transaction>>>,
}

impl RoundTrips {
    /// Has threads of its own, so it works while its owner is blocked. Clients must not ask for TLS.
    pub fn start(postgres_port: u16) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let counter = Self {
            port: listener.local_addr().unwrap().port(),
            ended: Arc::default(),
        };
        let ended = counter.ended.clone();
        thread::spawn(move || {
            while let Ok((client, _)) = listener.accept() {
                let ended = ended.clone();
                thread::spawn(move || relay(&client, postgres_port, &ended));
            }
        });
        counter
    }

    /// The sum for all the transactions in which `text` was sent, on any connection.
    pub fn of_transactions_with(&self, text: &str) -> usize {
        self.ended
            .lock()
            .iter()
            .filter(|transaction| String::from_utf8_lossy(&transaction.sent).contains(text))
            .map(|transaction| transaction.round_trips)
            .sum()
    }
}

fn relay(
    client: &TcpStream,
    postgres_port: u16,
    ended: &Mutex<Vec<Transaction>>,
) -> io::Result<()> {
    let postgres = TcpStream::connect((Ipv4Addr::LOCALHOST, postgres_port))?;
    client.set_nodelay(true)?;
    postgres.set_nodelay(true)?;
    let open = Mutex::new(Transaction::default());
    thread::scope(|scope| {
        scope.spawn(|| {
            _ = pass_requests(client, &postgres, &open);
            _ = postgres.shutdown(Shutdown::Both);
        });
        _ = pass_answers(&postgres, client, &open, ended);
        client.shutdown(Shutdown::Both)
    })
}

fn pass_requests(
    mut client: &TcpStream,
    mut postgres: &TcpStream,
    open: &Mutex<Transaction>,
) -> io::Result<()> {
    let mut bytes = [0; 8 << 10];
    loop {
        let length = client.read(&mut bytes)?;
        if length == 0 {
            return Ok(());
        }
        open.lock().sent.extend_from_slice(&bytes[..length]);
        postgres.write_all(&bytes[..length])?;
    }
}

/// A message is its kind, a length that counts itself, and a body. Each round trip ends in
/// `ReadyForQuery`, whose body says whether a transaction is still open.
fn pass_answers(
    postgres: &TcpStream,
    mut client: &TcpStream,
    open: &Mutex<Transaction>,
    ended: &Mutex<Vec<Transaction>>,
) -> io::Result<()> {
    let mut postgres = BufReader::new(postgres);
    loop {
        let mut head = [0_u8; 5];
        postgres.read_exact(&mut head)?;
        let [kind, length @ ..] = head;
        let mut body = vec![0_u8; u32::from_be_bytes(length) as usize - length.len()];
        postgres.read_exact(&mut body)?;
        if kind == READY_FOR_QUERY {
            let mut open = open.lock();
            open.round_trips += 1;
            if body == OUTSIDE_A_TRANSACTION {
                ended.lock().push(std::mem::take(&mut *open));
            }
        }
        client.write_all(&[head.as_slice(), body.as_slice()].concat())?;
    }
}
